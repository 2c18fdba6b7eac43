/* Runs the switch's driver on a memory in place of a core, so that an export of any size is quick to try.
 *
 * A test adds the body of `run`. The program prints each write, and then any error. */
#include <stdio.h>

#include "weir_switch_driver.h"

static uint32_t memory[1 << 18];
static struct weir_switch core;

static uint32_t get(void *context, uint32_t address) { return ((uint32_t *)context)[address / 4]; }

static int put(void *context, uint32_t address, uint32_t value) {
    ((uint32_t *)context)[address / 4] = value;
    printf("%#x %#x\n", address, value);
    return 0;
}

static const struct weir_switch_bus bus = {get, put, memory};
static int run(struct weir_switch_config config);

int main(void) {
    memory[WEIR_SWITCH_IDENTITY / 4] = 0x57530001;
    memory[WEIR_SWITCH_PORT_COUNT / 4] = WEIR_SWITCH_EXPORT_PORTS;
    memory[WEIR_SWITCH_CLASS_COUNT / 4] = WEIR_SWITCH_EXPORT_CLASSES;
    memory[WEIR_SWITCH_CLASS_WORDS / 4] = WEIR_SWITCH_EXPORT_CLASS_WORDS;
    memory[WEIR_SWITCH_LID_CAPACITY / 4] = WEIR_SWITCH_EXPORT_LIDS;
    if (run(weir_switch_default_config())) printf("error: %s\n", core.error);
    return 0;
}
