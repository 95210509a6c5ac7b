// What all boards share: a power supply that can fail, a console, an antenna and a noise source.
namespace Antmicro.Renode.Peripherals.Motekey
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.UART;
    using Antmicro.Renode.Time;

    public interface IChip : IPeripheral
    {
        // Erase, Load and Dump are the programming adapter's, so no power cut applies to them.
        void Erase(long address, int length);
        void Load(long address, byte[] bytes);
        byte[] Dump(long address, int length);

        // Runs after every reset, once each peripheral has had its own.
        void Boot();

        // Reports any change to flash that the real chip would have refused.
        void CheckFlash();

        void DrivePin(int port, int bit, bool level);

        // For a converter that does not ask the mote's inputs itself.
        void FollowSensors()
        {
        }

        // Why the watchdog was not fed, as for Mote.NoteStop.
        (string Cause, ulong Address, ulong Caller) Diagnose();
    }

    public sealed class Mote
    {
        public static ulong Microseconds(TimeInterval time)
        {
            return time.Ticks / TimeInterval.TicksPerMicrosecond;
        }

        // Without `air`, the medium is the ideal one.
        public Mote(int index, IMachine machine, Harness harness, Air air, int seed,
                    byte[] factoryAddress)
        {
            this.index = index;
            this.harness = harness;
            Machine = machine;
            FactoryAddress = factoryAddress;
            Noise = seed < 0 ? new SecretNoise() : new Random(seed);
            Inputs = new Inputs(this);
            Agenda = new Agenda(this);
            Antenna = air == null ? new IdealAntenna(this) : new PhysicalAntenna(this, air, index);
        }

        public void Connect()
        {
            Chip = Machine.GetPeripheralsOfType<IChip>().Single();
            cpu = Machine.GetPeripheralsOfType<BaseCPU>().Single();
            clockMegahertz = cpu.PerformanceInMips;
            if(Antenna is PhysicalAntenna)
            {
                var cost = (Chip as CortexMChip)?.CyclesPerInstruction ?? 1;
                cpu.PerformanceInMips = (uint)Math.Round(clockMegahertz / cost);
                // A reset, which comes after this hook, may clear the core's counts.
                Machine.LocalTimeSource.SyncHook += _ => Measure();
            }
            if(Chip is CortexMChip)
            {
                UnmodelledRegisters.FillGaps(this);
            }
            Machine.MachineReset += _ => Boot();
            cpu.Halted += halt =>
            {
                // Time never advances again after an abort, so this cannot wait for the next step.
                if(halt.Reason == HaltReason.Abort)
                {
                    harness.Tell($"crash {index} {Now()} {cpu.PC.RawValue} {(cpu as CortexM)?.LR.RawValue}");
                }
            };
        }

        // `cutAtWrite` counts this boot's storage writes from 1; 0 leaves the power on.
        public void PowerOn(int cutAtWrite)
        {
            Measure();
            writesUntilCut = cutAtWrite;
            powered = true;
            Machine.Reset();
        }

        // The CPU runs on until the next reset, but nothing that it does has any effect.
        public void PowerOff()
        {
            Chip.CheckFlash();
            NoteUsage();
            LosePower();
        }

        // Changes storage cells to `wanted`. If the power fails meanwhile, each bit that had to
        // change ends up either way.
        public void Store(byte[] cells, byte[] wanted)
        {
            if(!powered)
            {
                return;
            }
            NoteUsage();
            Note("write", "");
            var torn = writesUntilCut > 0 && --writesUntilCut == 0;
            for(var i = 0; i < cells.Length; i++)
            {
                cells[i] ^= (byte)((cells[i] ^ wanted[i]) & (torn ? Noise.Next(256) : 0xFF));
            }
            if(torn)
            {
                Note("cut", "");
                LosePower();
            }
        }

        // From now on the console carries SLIP packets, not lines.
        public void UseSlip() => slip = true;

        public void UseSerialLine() =>
            serialLine = new SerialLine(this, (now, digits) => harness.Ask($"serial-line {index} {now} {digits}"));

        public void Type(byte[] bytes)
        {
            disturbed = true;
            Array.ForEach(bytes, Console.WriteChar);
        }

        public void Print(byte character)
        {
            if(serialLine != null)
            {
                serialLine.Take(character);
                return;
            }
            if(slip)
            {
                line.Add(character);
                if(character == SlipEnd || line.Count == LongestLine)
                {
                    Note("serial", Convert.ToHexString(line.ToArray()));
                    line.Clear();
                }
                return;
            }
            if(character != '\n')
            {
                line.Add(character);
            }
            if(character == '\n' || line.Count == LongestLine)
            {
                NoteUsage();
                Note("line", Convert.ToHexString(line.ToArray()));
                line.Clear();
            }
        }

        public void Fault(string description)
        {
            if(powered && faults.Add(description))
            {
                Note("fault", description);
            }
        }

        // The CPU has crashed for that cause, or without one the watchdog has reset it. `caller` is
        // a return address, or 0. motekey_sim/debug/stops.py puts it into words.
        public void NoteStop(string cause, ulong address, ulong caller) =>
            Note("stop", $"{address} {caller} {cause}");

        public void NoteWatchdog()
        {
            var (cause, address, caller) = Chip.Diagnose();
            NoteStop(cause, address, caller);
        }

        public void NoteUnmodelled(ulong address)
        {
            if(powered && unmodelled.Count < MostUnmodelled && unmodelled.Add(address))
            {
                Note("unmodelled", $"{address} {cpu.PC.RawValue}");
            }
        }

        public void HaltForDebugger(string reason) =>
            (debugger ??= new Debugger(this, cpu)).HaltBetweenSteps(reason);

        // The receiver draws its current from now on, or no longer does.
        public void SwitchReceiver(bool on)
        {
            if(on != receiving)
            {
                Measure();
                receiving = on;
            }
        }

        // Something has happened that may wake the CPU.
        public void Disturb() => disturbed = true;

        // Brings the timers up to the instruction that is running. The ideal medium's steps are
        // short enough without.
        public void UpdateTimers()
        {
            if(Antenna is PhysicalAntenna)
            {
                Now();
            }
        }

        // Ends the CPU's present run, which takes no account of a timer that has just been set.
        public void ReturnToTimers()
        {
            if(cpu.OnPossessedThread)
            {
                (cpu as TranslationCPU)?.RequestReturn();
            }
        }

        // Counts the time until then as spent in a loop, without running it.
        public void Idle(ulong until)
        {
            var now = Now();
            if(cpu is TranslationCPU && until > now && cpu.SkipInstructions == 0)
            {
                cpu.SkipTime(TimeInterval.FromMicroseconds(until - now));
                idled += cpu.SkipInstructions;
            }
        }

        // A Cortex-M counts instructions, and these are its clock's cycles for so many.
        public ulong Cycles(ulong instructions) => instructions * clockMegahertz / cpu.PerformanceInMips;

        public void Note(string kind, string detail)
        {
            if(powered)
            {
                notes.Add($"{kind} {index} {Now()} {detail}");
            }
        }

        public string Ask(string kind, string detail) => harness.Ask($"{kind} {index} {Now()} {detail}");

        public void Converse(Action conversation)
        {
            Now(); // which may have to wait for other nodes
            harness.Converse(conversation);
        }

        public ulong Now()
        {
            if(cpu.OnPossessedThread)
            {
                cpu.SyncTime();
            }
            return Microseconds(Machine.ElapsedVirtualTime.TimeElapsed);
        }

        public byte[] RandomBytes(int count)
        {
            var bytes = new byte[count];
            Noise.NextBytes(bytes);
            return bytes;
        }

        public List<string> TakeNotes()
        {
            var taken = notes;
            notes = new List<string>();
            return taken;
        }

        // For how long the node is sure to stay asleep. To be asked once after every step.
        public ulong QuietMicroseconds(ulong now)
        {
            var work = Work;
            var asleep = !disturbed && work == workDone && now < nextTimerAt;
            var nextTimerIn = Microseconds(((BaseClockSource)Machine.ClockSource).NearestLimitIn);
            if(cpu is CycleCpu cycleCpu)
            {
                nextTimerIn = Math.Min(nextTimerIn, cycleCpu.MicrosecondsToAlarm);
            }
            disturbed = false;
            workDone = work;
            nextTimerAt = now + nextTimerIn;
            return asleep ? nextTimerIn : 0;
        }

        public IMachine Machine { get; }

        public byte[] FactoryAddress { get; }

        public Antenna Antenna { get; }

        public Agenda Agenda { get; }

        public Inputs Inputs { get; }

        public bool Powered => powered;

        public IUART Console { get; set; }

        public string SymbolFile { get; set; }

        public IChip Chip { get; private set; }

        public Random Noise { get; }

        private void Boot()
        {
            disturbed = true;
            line.Clear();
            // The reset may have cleared the core's count, of which the last step left a copy.
            Measure(workDone);
            workDone = Work;
            NoteUsage();
            Note("boot", "");
            Chip.Boot();
            Inputs.ApplyAfterReset();
            if(SymbolFile != null)
            {
                Machine.SystemBus.LoadSymbolsFrom(SymbolFile); // as a reset forgets them
            }
        }

        private void LosePower()
        {
            Antenna.SwitchOff();
            powered = false;
        }

        private void Measure(ulong leastWork = 0)
        {
            var now = Now();
            var work = Math.Max(Work, leastWork);
            var stalls = Math.Max(cpu.SkippedInstructions, idled) - idled;
            meter.Advance(now, Cycles(work), Cycles(stalls), powered, receiving);
        }

        private void NoteUsage()
        {
            Measure();
            Note("usage", meter.ToString());
        }

        // A CPU that waits for its flash skips instructions, and is not asleep.
        private ulong Work => cpu.ExecutedInstructions + cpu.SkippedInstructions;

        private BaseCPU cpu;
        private Debugger debugger;
        private SerialLine serialLine;
        private bool powered;
        private bool receiving;
        private bool disturbed;
        private bool slip;
        private int writesUntilCut;
        private uint clockMegahertz;
        private ulong idled;
        private ulong workDone;
        private ulong nextTimerAt;
        private List<string> notes = new List<string>();

        private readonly int index;
        private readonly Harness harness;
        private readonly Meter meter = new Meter();
        private readonly List<byte> line = new List<byte>();
        private readonly HashSet<string> faults = new HashSet<string>();
        private readonly HashSet<ulong> unmodelled = new HashSet<ulong>();

        private const int LongestLine = 1024, MostUnmodelled = 64;
        private const byte SlipEnd = 0xC0;
    }
}
