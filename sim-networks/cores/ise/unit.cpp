// A Verilated unit behind a C interface, for the benches, the meter and Renode.
//
// The unit shares the CPU's clock. It is run up to the CPU's cycle count at each access to its
// registers, and not at all while it is idle, when a clock edge changes nothing.
#include <cstdint>

#include "Vunit.h"
#include "Vunit___024root.h"

extern "C" {
#include "peripherals.h"
}

namespace
{

// These have the shapes of core_read and core_write, core_cycles and core_map.
using copy_function = int (*)(core *, uint32_t address, uint8_t *bytes, uint32_t length);
using cycles_function = decltype(&core_cycles);
using map_function = decltype(&core_map);

constexpr uint32_t WORD_BYTES = ISE_BUS / 8;
constexpr uint32_t REGISTERS = 8;
constexpr uint32_t STATUS = 0;

VerilatedContext *shared_context()
{
    static VerilatedContext *const context = [] {
        auto *created = new VerilatedContext;
        created->threads(1);
        created->randSeed(1);
        created->randReset(2); // flip-flops power up at random
        return created;
    }();
    Verilated::threadContextp(context);
    return context;
}

} // namespace

struct ise {
    Vunit rtl{shared_context(), ""};
    uint64_t now = 0;
    uint64_t cycles_alone = 0;

    core *cpu = nullptr;
    cycles_function cpu_cycles = nullptr;
    copy_function read_ram = nullptr;
    copy_function write_ram = nullptr;
    uint32_t ram_start = 0;
    uint32_t ram_bytes = 0;
    uint32_t base = 0;

    // Returns what the unit drove onto the bus before the rising edge.
    uint32_t tick()
    {
        rtl.clk = 0;
        rtl.eval();
        const uint32_t driven = rtl.read_data;
        const uint32_t from_ram = serve_ram();
        rtl.clk = 1;
        rtl.eval();
#ifdef ISE_MULTIPLIER
        rtl.ram_read_data = from_ram;
#else
        (void)from_ram;
#endif
        now++;
        return driven;
    }

    // Outside the RAM, a read gives zero and a write is lost.
    uint32_t serve_ram()
    {
        uint32_t word = 0;
#ifdef ISE_MULTIPLIER
        if (!rtl.ram_read && !rtl.ram_write) {
            return rtl.ram_read_data;
        }
        // AVR's RAM has a prefix above the 16 bits of a pointer.
        const uint32_t address = (ISE_BUS < 32 ? ram_start & ~0xffffU : 0) | rtl.ram_address;
        if (address - ram_start < ram_bytes && !rtl.reset) {
            word = rtl.ram_write ? rtl.ram_write_data : 0;
            (rtl.ram_write ? write_ram : read_ram)(cpu, address, (uint8_t *)&word, WORD_BYTES);
        }
#endif
        return word;
    }

    void run_until(uint64_t cycle)
    {
        while (now < cycle && rtl.busy) {
            tick();
            cycles_alone++;
        }
        if (now < cycle) {
            tick(); // the first idle cycle is when the multiplier clears itself
            now = cycle;
        }
    }

    uint32_t access(uint64_t cycle, uint32_t select, bool write, uint32_t value)
    {
        run_until(cycle);
        cycles_alone += rtl.busy + (write || select != STATUS);
        rtl.select = select % REGISTERS;
        rtl.write = write;
        rtl.read = !write;
        rtl.write_data = value;
        const uint32_t driven = tick();
        rtl.write = rtl.read = 0;
        return driven;
    }
};

extern "C" {

CORE_API void ise_reset(ise *unit)
{
    unit->rtl.write = unit->rtl.read = 0;
    unit->rtl.reset = 1;
    unit->tick();
    unit->rtl.reset = 0;
    unit->now = 0; // the CPU's count may start again too
}

// `cpu` is passed to the two functions, which reach `ram_bytes` bytes from `ram_start`.
CORE_API ise *ise_create(core *cpu, copy_function read_ram, copy_function write_ram,
                         uint32_t ram_start, uint32_t ram_bytes)
{
    ise *unit = new ise;
    unit->cpu = cpu;
    unit->read_ram = read_ram;
    unit->write_ram = write_ram;
    unit->ram_start = ram_start;
    unit->ram_bytes = ram_bytes;
    ise_reset(unit);
    return unit;
}

CORE_API void ise_destroy(ise *unit)
{
    delete unit;
}

// An access takes the given cycle, or the next one that is free.
CORE_API uint32_t ise_read(ise *unit, uint64_t cycle, uint32_t select)
{
    return unit->access(cycle, select, false, 0);
}

CORE_API void ise_write(ise *unit, uint64_t cycle, uint32_t select, uint32_t value)
{
    unit->access(cycle, select, true, value);
}

// Cycles spent busy, plus one for each access other than a look at the status: what the work would
// take under a controller that never hesitates, and never overlaps an access with a command.
CORE_API uint64_t ise_cycles_alone(const ise *unit)
{
    return unit->cycles_alone;
}

// Every flip-flop, memory and port as Verilator holds them, for tests that look for remnants.
CORE_API const void *ise_state(const ise *unit, uint32_t *bytes)
{
    *bytes = sizeof *unit->rtl.rootp;
    return unit->rtl.rootp;
}

// Puts the registers on the bus of the core that ise_create was given. 0 if they cannot go there.
CORE_API int ise_attach(ise *unit, map_function map, cycles_function cycles, uint32_t base)
{
    unit->cpu_cycles = cycles;
    unit->base = base;
    const core_read_hook on_read = [](void *context, uint32_t address, uint32_t) {
        ise *self = static_cast<ise *>(context);
        return ise_read(self, self->cpu_cycles(self->cpu), (address - self->base) / WORD_BYTES);
    };
    const core_write_hook on_write = [](void *context, uint32_t address, uint32_t, uint32_t value) {
        ise *self = static_cast<ise *>(context);
        ise_write(self, self->cpu_cycles(self->cpu), (address - self->base) / WORD_BYTES, value);
    };
    return map(unit->cpu, base, REGISTERS * WORD_BYTES, on_read, on_write, unit);
}
}
