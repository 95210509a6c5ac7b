/* Cortex-M0+, M3 and M4 for the meter: Unicorn executes, and timing.c prices each instruction. */
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

#include "common.h"
#include "peripherals.h"
#include "timing.h"

#define FLASH_BYTES 0x280000U /* reaches the end of the CC2538's flash */
#define RAM_START 0x20000000U
#define RAM_BYTES 0x40000U
#define PAGE_BYTES 0x1000U
#define SYSTEM_CONTROL 0xe000e000U /* acts as RAM */

typedef struct {
    const char *name;
    thumb_cpu timing;
    int unicorn_model;
} cpu_model;

static const cpu_model models[] = {
    {"cortex-m0plus", THUMB_M0_PLUS, UC_CPU_ARM_CORTEX_M0},
    {"cortex-m3", THUMB_M3, UC_CPU_ARM_CORTEX_M3},
    {"cortex-m4", THUMB_M4, UC_CPU_ARM_CORTEX_M4},
};

typedef struct {
    core common;
    uc_engine *engine;
    uint8_t *flash;
    thumb_cost *costs; /* one for each 16-bit word of flash */
    uint64_t end;
    const cpu_model *model;
    /* An instruction is booked when the next one shows whether it branched. */
    const thumb_cost *open;
    uint32_t open_pc;
    uint64_t open_operands;
    bool after_load;
    unsigned conditionals_left;
    struct {
        uint32_t address;
        core_read_hook read;
        core_write_hook write;
        void *context;
    } device;
} cortex_m;

static int unicorn_register(int number)
{
    switch (number) {
    case 13:
    case CORE_SP:
        return UC_ARM_REG_SP;
    case 14:
        return UC_ARM_REG_LR;
    case 15:
    case CORE_PC:
        return UC_ARM_REG_PC;
    case CORE_STATUS:
        return UC_ARM_REG_APSR;
    default:
        return number >= 0 && number < 13 ? UC_ARM_REG_R0 + number : UC_ARM_REG_INVALID;
    }
}

uint32_t core_get_register(core *cpu, int number)
{
    uint32_t value = 0;
    uc_reg_read(((cortex_m *)cpu)->engine, unicorn_register(number), &value);
    return value;
}

void core_set_register(core *cpu, int number, uint32_t value)
{
    int name = unicorn_register(number);
    value |= name == UC_ARM_REG_PC; /* the Thumb bit */
    uc_reg_write(((cortex_m *)cpu)->engine, name, &value);
}

static const thumb_cost *cost_at(cortex_m *arm, uint32_t pc)
{
    thumb_cost *cost = &arm->costs[pc / 2];
    if (cost->size == 0) {
        const uint8_t *code = arm->flash + pc;
        *cost = thumb_decode((uint16_t)(code[0] | code[1] << 8), (uint16_t)(code[2] | code[3] << 8),
                             arm->model->timing);
    }
    return cost;
}

static void book(cortex_m *arm, uint32_t pc, uint32_t cycles, uint64_t operands)
{
    arm->common.cycles += cycles;
    core_observe(&arm->common, pc, cycles, operands);
}

static void close_instruction(cortex_m *arm, uint32_t next_pc)
{
    const thumb_cost *cost = arm->open;
    if (cost == NULL) {
        return;
    }
    arm->open = NULL;
    if (cost->kind == THUMB_IF_THEN) {
        arm->conditionals_left = cost->block_length;
    } else if (arm->conditionals_left > 0) {
        arm->conditionals_left--;
    }
    uint32_t pc = arm->open_pc + cost->size;
    uint32_t cycles = cost->cycles - (arm->after_load ? cost->overlap_cycles : 0);
    /* Only the last instruction of an IT block may branch. */
    if (cost->kind == THUMB_JUMP || (pc != next_pc && arm->conditionals_left == 0)) {
        cycles += cost->refill_cycles;
    }
    book(arm, arm->open_pc, cycles, arm->open_operands);
    arm->after_load = cost->kind == THUMB_LOAD && pc == next_pc;
    /* Unicorn does not report an instruction whose condition fails. Each takes a cycle. */
    for (; pc != next_pc && arm->conditionals_left > 0; arm->conditionals_left--) {
        book(arm, pc, 1, 0);
        pc += cost_at(arm, pc)->size;
    }
    if (cost->may_lower_sp) {
        core_observe_stack(&arm->common, core_get_register(&arm->common, CORE_SP));
    }
}

static uint64_t hash_registers(core *cpu, unsigned mask)
{
    uint64_t hash = 1;
    for (; mask != 0; mask &= mask - 1) {
        hash = core_mix(hash, core_get_register(cpu, __builtin_ctz(mask)));
    }
    return hash;
}

/* Without a constant offset, which changes neither its alignment nor what it gives away. */
static uint32_t address_of(core *cpu, const thumb_cost *cost)
{
    uint32_t address = core_get_register(cpu, cost->base);
    if (cost->index != THUMB_NO_INDEX) {
        address += core_get_register(cpu, cost->index) << cost->shift;
    }
    return address;
}

/* Unicorn would let some of these pass. SP is always aligned. */
static void refuse_what_the_chip_would(core *cpu, const thumb_cost *cost, uint32_t pc)
{
    if (cost->kind == THUMB_ABSENT) {
        core_raise_fault(cpu, "an instruction that ARMv6-M lacks", pc);
    } else if (cost->unaligned_bits != 0 && cost->base != 13 && cost->base != 15 &&
               (address_of(cpu, cost) & cost->unaligned_bits) != 0) {
        core_raise_fault(cpu, "unaligned access", pc);
    }
}

/* What decides an instruction's time on the real chip, or 0. */
static uint64_t timed_operands(core *cpu, const thumb_cost *cost)
{
    if (cost->timed_sources != 0) {
        return hash_registers(cpu, cost->timed_sources);
    }
    if ((cost->kind != THUMB_LOAD && cost->kind != THUMB_MULTIPLE) || cost->base == 13 ||
        cost->base == 15 || cpu->probe == NULL || !cpu->probe->flash_is_cached) {
        return 0;
    }
    uint32_t address = address_of(cpu, cost);
    return address < FLASH_BYTES ? core_mix(1, address) : 0;
}

static void on_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context)
{
    cortex_m *arm = context;
    core *cpu = &arm->common;
    uint32_t pc = (uint32_t)address;
    (void)size;
    close_instruction(arm, pc);
    const thumb_cost *cost = cost_at(arm, pc);
    refuse_what_the_chip_would(cpu, cost, pc);
    uint64_t operands = timed_operands(cpu, cost);
    bool due = cpu->cycles >= arm->end || core_early_stop(cpu, pc) != CORE_ELAPSED;
    if (due && arm->conditionals_left == 0 && cost->kind != THUMB_IF_THEN) {
        uc_emu_stop(engine);
        return;
    }
    arm->open = cost;
    arm->open_pc = pc;
    arm->open_operands = operands;
}

core_stop core_run(core *cpu, uint64_t cycles)
{
    cortex_m *arm = (cortex_m *)cpu;
    arm->end = core_begin_run(cpu, cycles);
    uc_err error = uc_emu_start(arm->engine, core_get_register(cpu, CORE_PC) | 1, 0, 0, 0);
    uint32_t pc = core_get_register(cpu, CORE_PC);
    if (error != UC_ERR_OK) {
        core_raise_fault(cpu, uc_strerror(error), pc);
    }
    close_instruction(arm, pc);
    return core_early_stop(cpu, pc);
}

static bool start_engine(cortex_m *arm)
{
    uc_hook hook;
    /* UC_MODE_MCLASS would override the model with a Cortex-M33. */
    return uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &arm->engine) == UC_ERR_OK &&
           uc_ctl_set_cpu_model(arm->engine, arm->model->unicorn_model) == UC_ERR_OK &&
           uc_ctl_set_tcg_buffer_size(arm->engine, 32U << 20) == UC_ERR_OK &&
           uc_ctl_exits_enable(arm->engine) == UC_ERR_OK &&
           uc_mem_map_ptr(arm->engine, 0, FLASH_BYTES, UC_PROT_READ | UC_PROT_EXEC, arm->flash) ==
               UC_ERR_OK &&
           uc_mem_map(arm->engine, RAM_START, RAM_BYTES, UC_PROT_READ | UC_PROT_WRITE) ==
               UC_ERR_OK &&
           uc_mem_map(arm->engine, SYSTEM_CONTROL, PAGE_BYTES, UC_PROT_READ | UC_PROT_WRITE) ==
               UC_ERR_OK &&
           uc_hook_add(arm->engine, &hook, UC_HOOK_CODE, (void *)on_instruction, arm, 1, 0) ==
               UC_ERR_OK;
}

static const cpu_model *model_named(const char *name)
{
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (strcmp(name, models[i].name) == 0) {
            return &models[i];
        }
    }
    return NULL;
}

core *core_create(const char *chip, uint32_t clock_hz)
{
    (void)clock_hz;
    const cpu_model *model = model_named(chip);
    cortex_m *arm = model != NULL ? calloc(1, sizeof *arm) : NULL;
    if (arm == NULL) {
        return NULL;
    }
    arm->model = model;
    arm->common.breakpoint = CORE_NO_BREAKPOINT;
    arm->flash = malloc(FLASH_BYTES + 2); /* cost_at reads a word ahead */
    arm->costs = calloc(FLASH_BYTES / 2, sizeof *arm->costs);
    if (arm->flash == NULL || arm->costs == NULL || !start_engine(arm)) {
        core_destroy(&arm->common);
        return NULL;
    }
    memset(arm->flash, 0xff, FLASH_BYTES + 2);
    return &arm->common;
}

void core_destroy(core *cpu)
{
    cortex_m *arm = (cortex_m *)cpu;
    if (arm->engine != NULL) {
        uc_close(arm->engine);
    }
    free(arm->costs);
    free(arm->flash);
    free(arm);
}

/* There is no vector table: the caller sets PC and SP. */
void core_reset(core *cpu)
{
    cortex_m *arm = (cortex_m *)cpu;
    cpu->fault[0] = '\0';
    arm->open = NULL;
    arm->after_load = false;
    arm->conditionals_left = 0;
}

static uint64_t on_device_read(uc_engine *engine, uint64_t offset, unsigned size, void *context)
{
    const cortex_m *arm = context;
    (void)engine;
    return arm->device.read(arm->device.context, arm->device.address + (uint32_t)offset, size);
}

static void on_device_write(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                            void *context)
{
    const cortex_m *arm = context;
    (void)engine;
    arm->device.write(arm->device.context, arm->device.address + (uint32_t)offset, size,
                      (uint32_t)value);
}

/* One device with both hooks, which gets a whole page. */
int core_map(core *cpu, uint32_t address, uint32_t length, core_read_hook read,
             core_write_hook write, void *context)
{
    cortex_m *arm = (cortex_m *)cpu;
    if (arm->device.read != NULL || read == NULL || write == NULL || length > PAGE_BYTES ||
        uc_mmio_map(arm->engine, address, PAGE_BYTES, on_device_read, arm, on_device_write, arm) !=
            UC_ERR_OK) {
        return 0;
    }
    arm->device.address = address;
    arm->device.read = read;
    arm->device.write = write;
    arm->device.context = context;
    return 1;
}

int core_read(core *cpu, uint32_t address, uint8_t *out, uint32_t length)
{
    return uc_mem_read(((cortex_m *)cpu)->engine, address, out, length) == UC_ERR_OK;
}

int core_write(core *cpu, uint32_t address, const uint8_t *in, uint32_t length)
{
    cortex_m *arm = (cortex_m *)cpu;
    if (address >= FLASH_BYTES || length > FLASH_BYTES - address || length == 0) {
        return uc_mem_write(arm->engine, address, in, length) == UC_ERR_OK;
    }
    memcpy(arm->flash + address, in, length);
    memset(&arm->costs[address / 2], 0, (length + address % 2 + 1) / 2 * sizeof *arm->costs);
    return uc_ctl_remove_cache(arm->engine, (uint64_t)address, (uint64_t)address + length) ==
           UC_ERR_OK;
}
