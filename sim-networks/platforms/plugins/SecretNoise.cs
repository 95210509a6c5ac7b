// Noise from the host's own generator, for a node whose key may enter a real site.
namespace Antmicro.Renode.Peripherals.Motekey
{
    using System;
    using System.Security.Cryptography;

    public class SecretNoise : Random
    {
        // Every limit that the models use is a power of two, so the remainder is unbiased.
        public override int Next(int limit)
        {
            var bytes = new byte[4];
            NextBytes(bytes);
            return (int)(BitConverter.ToUInt32(bytes, 0) % (uint)limit);
        }

        public override void NextBytes(byte[] bytes) => source.GetBytes(bytes);

        private readonly RandomNumberGenerator source = RandomNumberGenerator.Create();
    }
}
