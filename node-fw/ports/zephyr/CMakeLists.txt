if(NOT CONFIG_MOTEKEY)
  return()
endif()

if(NOT (CONFIG_MOTEKEY_ENTROPY_DRIVER OR CONFIG_ARCH_POSIX OR CONFIG_MOTEKEY_ALLOW_NO_ENTROPY))
  message(FATAL_ERROR "motekey needs physical entropy, and a test generator does not count. Choose a "
    "zephyr,entropy device and set CONFIG_ENTROPY_GENERATOR, or read the help of "
    "CONFIG_MOTEKEY_ALLOW_NO_ENTROPY.")
endif()

get_filename_component(node_fw ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
zephyr_include_directories(${node_fw}/include)
zephyr_library_named(motekey)
include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)

zephyr_library_include_directories(${node_fw}/ports)
list(TRANSFORM motekey.agent.sources PREPEND ${node_fw}/ OUTPUT_VARIABLE agent)
zephyr_library_sources(${agent} src/basics.c src/network.c src/records.c src/thread.c)
zephyr_library_sources_ifdef(CONFIG_MOTEKEY_RADIO src/radio.c)
if(CONFIG_MOTEKEY_SLEEP)
  zephyr_library_sources(../agent/listening.c src/sleep.c)
  zephyr_library_sources_ifdef(CONFIG_IEEE802154_CC2520 src/cc2520.c)
endif()
zephyr_library_sources_ifdef(CONFIG_MOTEKEY_SHELL src/shell.c)
zephyr_library_sources_ifdef(CONFIG_MOTEKEY_SAMPLE ../agent/sample.c src/sensor.c)

if(CONFIG_ARCH_POSIX)
  zephyr_library_sources(src/native.c)
  # The runner is the half of a native_sim program that may call the host's C library.
  target_sources(native_simulator INTERFACE ${node_fw}/ports/posix/identity_file.c)
  target_compile_options(native_simulator INTERFACE -I${node_fw}/include)
else()
  zephyr_library_sources(src/chip.c)
endif()
