// Runs the example of docs/driver.md on a Verilated core.
#include "core.h"

extern "C" int example(const weir_core_bus *bus);

int main() {
    static Core core;
    weir_core_bus bus = core.bus();
    return example(&bus);
}
