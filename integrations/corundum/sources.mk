# Include this in a Corundum target's Makefile, before its vivado.mk.
WEIR_INTEGRATIONS := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)

ifeq ($(wildcard $(WEIR_INTEGRATIONS)/core/weir_inline.v),)
$(error $(WEIR_INTEGRATIONS)/core has no weir_inline.v: run `weir export --core inline --no-tb --out $(WEIR_INTEGRATIONS)/core`)
endif

SYN_FILES += $(wildcard $(foreach folder,core common corundum,$(WEIR_INTEGRATIONS)/$(folder)/*.v))
