/* Storage: four digests of one buffer. Independent calls of different lengths,
 * each serial inside. */
#include "../bench.h"

static uint32_t crc_table[256];

NOINLINE uint32_t crc32(const uint8_t *p, size_t size) {
  uint32_t crc = ~0u;
  while (size--)
    crc = crc_table[(crc ^ *p++) & 255] ^ (crc >> 8);
  return ~crc;
}

NOINLINE uint32_t adler32(const uint8_t *p, size_t size) {
  uint32_t low = 1, high = 0;
  for (const uint8_t *end = p + size; p < end; p++) {
    low = (low + *p) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}

NOINLINE uint64_t fnv1a(const uint8_t *data, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ data[i]) * 0x100000001b3;
  return hash;
}

NOINLINE uint32_t one_at_a_time(const uint8_t *data, size_t size) {
  uint32_t hash = 0;
  for (size_t i = 0; i != size; i++) {
    hash += data[i];
    hash += hash << 10;
    hash ^= hash >> 6;
  }
  return hash;
}

int main(int argc, char **argv) {
  size_t size = size_argument(argc, argv, 1, 1 << 20);
  uint8_t *block = malloc(size);
  uint64_t seed = 11;
  for (size_t i = 0; i < size; i++)
    block[i] = random_bits(&seed);
  for (uint32_t i = 0; i < 256; i++) {
    crc_table[i] = i;
    for (int bit = 0; bit < 8; bit++)
      crc_table[i] = (crc_table[i] >> 1) ^ (crc_table[i] & 1 ? 0xedb88320 : 0);
  }

  for (int version = 0; version < 32; version++) {
    uint32_t crc, adler, jenkins;
    uint64_t fnv;
#pragma omp parallel sections
    {
      crc = crc32(block, size);
#pragma omp section
      fnv = fnv1a(block, size);
#pragma omp section
      adler = adler32(block, size);
#pragma omp section
      jenkins = one_at_a_time(block, size);
    }
    printf("%08x %08x %08x %016llx\n", crc, adler, jenkins,
           (unsigned long long)fnv);
    block[crc % size] ^= 1;
  }
}
