// The bytes behind the simulated memory, under Verilator: memory.bin, mapped.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {
char* storage = nullptr;
size_t storage_size = 0;
}  // namespace

extern "C" void open_storage(unsigned long long size) {
    if (storage) munmap(storage, storage_size);
    const int file = open("memory.bin", O_RDWR);
    void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        std::perror("memory.bin");
        std::_Exit(1);
    }
    close(file);
    storage = static_cast<char*>(mapped);
    storage_size = size;
}

extern "C" void load_bytes(unsigned address, int count, uint32_t* word) {
    std::memcpy(word, storage + address, count);
}

extern "C" void store_bytes(unsigned address, int count, const uint32_t* word,
                            unsigned long long strobes) {
    const char* const bytes = reinterpret_cast<const char*>(word);
    if (strobes == ~0ULL >> (64 - count)) {
        std::memcpy(storage + address, bytes, count);
        return;
    }
    for (int i = 0; i < count; ++i) {
        if (strobes >> i & 1) storage[address + i] = bytes[i];
    }
}
