// Wires a Verilated unit to a chip; sim-networks/cores/ise/unit.cpp gives the contracts.
// The RTL does all the work, on the CPU's clock.
namespace Antmicro.Renode.Peripherals.Motekey
{
    using System;
    using System.Runtime.InteropServices;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;

    public sealed class VerilatedUnit : IDoubleWordPeripheral
    {
        public VerilatedUnit(IMachine machine, BaseCPU cpu, string file, uint address,
                             uint ramStart, uint ramBytes)
        {
            this.cpu = cpu;
            mote = Network.MoteOf(machine);
            library = NativeLibrary.Load(Network.PathOf(file));
            read = Bind<Read>("read");
            write = Bind<Write>("write");
            var create = Bind<Create>("create");
            if(cpu is CycleCpu cycleCpu)
            {
                // Both sides are native code, and talk without Renode's bus.
                var core = cycleCpu.Core;
                handle = create(core.Handle, core.Export("read"), core.Export("write"), ramStart,
                                ramBytes);
                if(Bind<Attach>("attach")(handle, core.Export("map"), core.Export("cycles"),
                                          address) == 0)
                {
                    throw new ArgumentException("the core has no room for the unit");
                }
                return;
            }
            readRam = (IntPtr _, uint at, ref uint word, uint __) =>
            {
                word = machine.SystemBus.ReadDoubleWord(at);
                return 1;
            };
            writeRam = (IntPtr _, uint at, ref uint word, uint __) =>
            {
                machine.SystemBus.WriteDoubleWord(at, word);
                return 1;
            };
            handle = create(IntPtr.Zero, Marshal.GetFunctionPointerForDelegate(readRam),
                            Marshal.GetFunctionPointerForDelegate(writeRam), ramStart, ramBytes);
        }

        public uint ReadDoubleWord(long offset) =>
            read(handle, mote.Cycles(cpu.ExecutedInstructions), (uint)offset / 4);

        public void WriteDoubleWord(long offset, uint value) =>
            write(handle, mote.Cycles(cpu.ExecutedInstructions), (uint)offset / 4, value);

        public void Reset() => Bind<Command>("reset")(handle);

        private T Bind<T>(string name)
        {
            var address = NativeLibrary.GetExport(library, $"ise_{name}");
            return Marshal.GetDelegateForFunctionPointer<T>(address);
        }

        private readonly BaseCPU cpu;
        private readonly Mote mote;
        private readonly IntPtr library;
        private readonly IntPtr handle;
        private readonly Read read;
        private readonly Write write;
        private readonly CopyWord readRam, writeRam;

        private delegate IntPtr Create(IntPtr owner, IntPtr readRam, IntPtr writeRam, uint ramStart,
                                       uint ramBytes);
        private delegate int Attach(IntPtr unit, IntPtr map, IntPtr cycles, uint address);
        private delegate void Command(IntPtr unit);
        private delegate uint Read(IntPtr unit, ulong cycle, uint select);
        private delegate void Write(IntPtr unit, ulong cycle, uint select, uint value);
        private delegate int CopyWord(IntPtr owner, uint address, ref uint word, uint length);
    }
}
