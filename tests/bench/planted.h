// Included before nlohmann::json, this adds a function to each error that it throws. The variable
// PLANTED_STEPS says how long that function takes; the number of calls stays the same.
#include <cstdlib>

__attribute__((noinline)) inline void planted() {
    static const long steps = std::atol(std::getenv("PLANTED_STEPS"));
    unsigned long value = 1;
    for (long i = 0; i < steps; i++) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

#define JSON_THROW_USER(exception) (planted(), throw exception)
