# Turns generated/description.mk and the MOTEKEY_ options into lists. Both motekey.mk and the
# Contiki-NG module include this, once they have settled MOTEKEY_CPU and MOTEKEY_FW.
#
#   MOTEKEY_SOURCES         the library's files
#   MOTEKEY_NANOPB_SOURCES  nanopb's
#   MOTEKEY_LIBRARY_CFLAGS  what both are compiled with, beside the CPU's flags
#   MOTEKEY_PUBLIC_CFLAGS   what a caller is compiled with

motekey_value = $(or $(strip $(MOTEKEY_$1)),$(firstword $(motekey.$1.choices)))
motekey_require = $(if $(filter-out $2,$(call motekey_value,$1))$(word 2,$(MOTEKEY_$1)), \
  $(error MOTEKEY_$1=$(call motekey_value,$1) $3. Choose from: $2))

$(foreach option,$(motekey.options),$(call motekey_require,$(option),$(motekey.$(option).choices),is \
  not one that a node can be built with))
motekey_parts := $(foreach option,$(motekey.options),$(option).$(call motekey_value,$(option)))
$(foreach part,$(motekey_parts),$(foreach option,$(motekey.options), \
  $(if $(motekey.$(part).needs.$(option)), \
    $(call motekey_require,$(option),$(motekey.$(part).needs.$(option)),does not go with \
      MOTEKEY_$(subst .,=,$(part))))))
motekey_parts += $(foreach option,CPU ISE, \
  SUITE.$(call motekey_value,SUITE).$(option).$(call motekey_value,$(option))) common
motekey_all = $(foreach part,$(motekey_parts),$(motekey.$(part).$1))

ifneq ($(MOTEKEY_QUEUE_BYTES),)
  ifeq ($(shell seq $(motekey.QUEUE_BYTES.range) | grep -Fx -e '$(strip $(MOTEKEY_QUEUE_BYTES))'),)
    $(error MOTEKEY_QUEUE_BYTES=$(MOTEKEY_QUEUE_BYTES) is not a number from \
      $(word 1,$(motekey.QUEUE_BYTES.range)) to $(word 2,$(motekey.QUEUE_BYTES.range)))
  endif
endif

ifndef MOTEKEY_NANOPB
  MOTEKEY_NANOPB := $(shell python3 -B $(MOTEKEY_FW)/embed/find_nanopb.py)
endif
ifeq ($(wildcard $(MOTEKEY_NANOPB)/pb_encode.c),)
  $(error motekey found no nanopb. Set MOTEKEY_NANOPB to a folder with the nanopb 0.4 sources)
endif

MOTEKEY_SOURCES := $(foreach folder,$(call motekey_all,folders), \
  $(addprefix $(MOTEKEY_FW)/$(folder)/,$(motekey.files.$(folder))))
MOTEKEY_NANOPB_SOURCES := $(addprefix $(MOTEKEY_NANOPB)/,$(filter %.c,$(motekey.nanopb.files)))

MOTEKEY_PUBLIC_CFLAGS := -I$(MOTEKEY_FW)/include $(addprefix -D,$(call motekey_all,public)) \
  $(MOTEKEY_QUEUE_BYTES:%=-DMOTEKEY_QUEUE_BYTES=%)
MOTEKEY_LIBRARY_CFLAGS := $(addprefix -I$(MOTEKEY_FW)/,$(call motekey_all,includes)) \
  -I$(MOTEKEY_NANOPB) $(call motekey_all,flags) $(MOTEKEY_PUBLIC_CFLAGS) \
  $(addprefix -D,$(call motekey_all,defines) $(motekey.nanopb.defines)) \
  $(foreach name,$(motekey.nanopb.functions),-D$(name)=mk_$(name))
