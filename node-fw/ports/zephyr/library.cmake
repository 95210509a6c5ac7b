# Adds the node library and nanopb, with the options that Kconfig chose.

include(${node_fw}/embed/library.cmake)

set(MOTEKEY_SUITE ${CONFIG_MOTEKEY_CURVE})
set(MOTEKEY_CPU ${CONFIG_MOTEKEY_KERNELS})
set(MOTEKEY_METHOD ${CONFIG_MOTEKEY_METHOD_NAME})
set(MOTEKEY_TABLE ${CONFIG_MOTEKEY_TABLE_NAME})
set(MOTEKEY_ISE ${CONFIG_MOTEKEY_ISE_NAME})
set(MOTEKEY_QUEUE_BYTES ${CONFIG_MOTEKEY_QUEUE_BYTES})
foreach(switch IN ITEMS MOTEKEY_NO_DATA_CACHE MOTEKEY_CONSTANT_TIME_MULTIPLY MOTEKEY_CORE_ONLY
                        MOTEKEY_SHA)
  string(COMPARE EQUAL "${CONFIG_${switch}}" y ${switch})
endforeach()

motekey_add_library(motekey)
zephyr_compile_definitions(${motekey_public})

# CONFIG_NANOPB is set where the workspace has Zephyr's own module.
if(NOT CONFIG_NANOPB)
  zephyr_get(MOTEKEY_NANOPB)
  motekey_add_nanopb(motekey)
endif()
