// A Cortex-M that boots from a vector table at the start of its flash.
namespace Antmicro.Renode.Peripherals.Motekey
{
    using System.Linq;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;
    using Antmicro.Renode.Peripherals.UART;

    public class CortexMChip : IChip
    {
        public CortexMChip(IMachine machine, CortexM cpu, NorFlash flash, MappedMemory ram,
                           IUART console)
        {
            this.machine = machine;
            this.cpu = cpu;
            this.flash = flash;
            this.ram = ram;
            mote = Network.MoteOf(machine);
            mote.Console = console;
            console.CharReceived += mote.Print;
        }

        public void Erase(long address, int length) => Load(address, NorFlash.Erased(length));

        public void Load(long address, byte[] bytes) => flash.Load(address - FlashStart, bytes);

        public byte[] Dump(long address, int length) => flash.ReadBytes(address - FlashStart, length);

        public void CheckFlash() => flash.Check();

        public void Boot()
        {
            CheckFlash();
            cpu.ClearTranslationCache();
            ram.WriteBytes(0, mote.RandomBytes((int)ram.Size));
            var vectors = FindVectorTable();
            cpu.VectorTableOffset = vectors;
            cpu.SP = machine.SystemBus.ReadDoubleWord(vectors);
            cpu.PC = machine.SystemBus.ReadDoubleWord(vectors + 4);
        }

        public void Reset()
        {
        }

        public void DrivePin(int port, int bit, bool level)
        {
            var pins = (IGPIOReceiver)machine[$"sysbus.{PortName(port)}"];
            // Renode's nRF52840 port forgets that a pull-up has raised a pin, and would sense no edge.
            if(pins is GPIOPort.NRF52840_GPIO nordic)
            {
                pins.OnGPIO(bit, (nordic.ReadDoubleWord(NordicInputs) >> bit & 1) != 0);
            }
            pins.OnGPIO(bit, level);
        }

        // An exception that firmware does not handle ends in a loop, with its frame still on top.
        public (string, ulong, ulong) Diagnose()
        {
            var exception = cpu.XProgramStatusRegister & 0x1FF;
            var looping = machine.SystemBus.ReadWord(cpu.PC.RawValue & ~1UL) == BranchToItself;
            if(exception == 0 || !looping || (cpu.LR.RawValue & OnMainStackMask) != OnMainStack)
            {
                return ("", cpu.PC, 0);
            }
            var caller = machine.SystemBus.ReadDoubleWord(cpu.SP.RawValue + 20);
            var address = machine.SystemBus.ReadDoubleWord(cpu.SP.RawValue + 24);
            var fault = Faults.FirstOrDefault(one => (cpu.FaultStatus & one.Bits) != 0).Cause;
            var cause = exception >= FirstInterrupt
                ? $"interrupt {exception - FirstInterrupt}, which has no handler"
                : address == 0 ? "a call through a null pointer" : fault ?? $"exception {exception}";
            return (cause, address, caller);
        }

        // The cycle meter's mean over a P-256 handshake. Renode itself only counts instructions.
        public double CyclesPerInstruction { get; set; } = 1;

        protected virtual string PortName(int port) => $"gpio{port}";

        protected virtual uint FindVectorTable() => FlashStart;

        protected uint FlashStart =>
            (uint)machine.SystemBus.GetRegistrationPoints(flash).First().Range.StartAddress;

        protected readonly IMachine machine;
        protected readonly CortexM cpu;
        protected readonly NorFlash flash;
        protected readonly Mote mote;

        private readonly MappedMemory ram;

        // The bits of CFSR.
        private static readonly (uint Bits, string Cause)[] Faults =
        {
            (1u << 16, "an undefined instruction"), (1u << 17, "a call through a null pointer, or to another even address"),
            (1u << 18, "a bad return from an exception"), (1u << 19, "an instruction for the FPU, which is off"),
            (1u << 24, "an unaligned access"), (1u << 25, "a division by zero"),
            (0xFF, "an access that the MPU forbids"), (0xFF00, "a bus error"),
        };

        private const long NordicInputs = 0x10;
        private const uint FirstInterrupt = 16, BranchToItself = 0xE7FE;
        private const uint OnMainStackMask = 0xFFFFFFE4, OnMainStack = 0xFFFFFFE0;
    }
}
