# add_subdirectory(motekey/node-fw) gives motekey::node, and on Linux motekey::posix.
# docs/library.md describes the options.
cmake_minimum_required(VERSION 3.16)
project(motekey_node LANGUAGES C)

if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  message(FATAL_ERROR "motekey needs GCC or Clang to keep secrets out of branches, "
                      "and this compiler is ${CMAKE_C_COMPILER_ID}")
endif()
include(embed/library.cmake)

# A variable that the parent project has set wins over the cache.
macro(motekey_option name type default help)
  if(NOT DEFINED MOTEKEY_${name})
    set(MOTEKEY_${name} "${default}" CACHE ${type} "${help}")
    set_property(CACHE MOTEKEY_${name} PROPERTY STRINGS ${motekey.${name}.choices})
  endif()
endmacro()
motekey_option(SUITE STRING p256 "The cipher suite of the node's identity")
motekey_option(METHOD STRING both "The EDHOC methods to include")
motekey_option(CPU STRING auto "Whose kernels to use")
motekey_option(TABLE STRING tuned "The size of the generator's table")
motekey_option(ISE STRING none "The mode of the chip's arithmetic unit")
motekey_option(SHA BOOL OFF "That unit has the SHA-256 core")
motekey_option(QUEUE_BYTES STRING 512 "Room for readings that await the gateway")
motekey_option(NO_DATA_CACHE BOOL OFF "The chip caches no data, so secrets may index tables")
motekey_option(CONSTANT_TIME_MULTIPLY BOOL OFF "A 32-bit multiplication takes a fixed time")
motekey_option(CORE_ONLY BOOL OFF "Leave out even the hooks of the optional features")
motekey_option(NANOPB PATH "" "A folder with the nanopb 0.4 sources; empty to fetch them")

# Any other word stays, and is refused: CMake would take a misspelt OFF for true.
foreach(switch IN ITEMS MOTEKEY_NO_DATA_CACHE MOTEKEY_CONSTANT_TIME_MULTIPLY MOTEKEY_CORE_ONLY
                        MOTEKEY_SHA)
  string(TOUPPER "${${switch}}" word)
  if(word MATCHES "^(ON|YES|TRUE|Y)$")
    set(${switch} 1)
  elseif(NOT ${switch})
    set(${switch} 0)
  endif()
endforeach()

# The CPU that the flags of this directory name, or one that takes the portable C.
function(motekey_detect_cpu out)
  get_directory_property(inherited COMPILE_OPTIONS)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(flags "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${inherited}")
  string(REGEX MATCHALL "-m(cpu|mcu|arch)=[A-Za-z0-9_.+-]+" named "${flags}")
  if(NOT CMAKE_SYSTEM_NAME MATCHES "^Generic")
    set(cpu host)
  elseif(named)
    set(cpu portable)
  else()
    message(FATAL_ERROR "MOTEKEY_CPU=auto found no -mcpu, -mmcu or -march. Put the CPU's flags in "
      "CMAKE_C_FLAGS, or in add_compile_options() before add_subdirectory(), so that the library "
      "gets them too. If your compiler needs none, set MOTEKEY_CPU=portable.")
  endif()
  list(FILTER named EXCLUDE REGEX "^-march=")
  list(POP_BACK named last)
  foreach(candidate IN LISTS motekey.CPU.choices)
    if(last IN_LIST motekey.CPU.${candidate}.chosen_by)
      set(cpu ${candidate})
    endif()
  endforeach()
  set(${out} ${cpu} PARENT_SCOPE)
endfunction()

if(MOTEKEY_CPU STREQUAL "auto" OR MOTEKEY_CPU STREQUAL "")
  motekey_detect_cpu(MOTEKEY_CPU)
endif()

add_library(motekey_node STATIC)
add_library(motekey::node ALIAS motekey_node)
motekey_add_library(motekey_node)
motekey_add_nanopb(motekey_node)
target_include_directories(motekey_node INTERFACE include)
target_compile_definitions(motekey_node INTERFACE ${motekey_public})
set_target_properties(motekey_node PROPERTIES UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF)
message(STATUS "motekey: suite ${MOTEKEY_SUITE}, CPU ${MOTEKEY_CPU}")

# Kernels go through the C compiler, as a toolchain file seldom gives the assembler the CPU's flags.
list(FILTER motekey_sources INCLUDE REGEX "[.]S$")
set_property(SOURCE ${motekey_sources} PROPERTY LANGUAGE C)
set_property(SOURCE ${motekey_sources} APPEND PROPERTY COMPILE_OPTIONS -xassembler-with-cpp)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(Threads REQUIRED)
  add_library(motekey_posix STATIC EXCLUDE_FROM_ALL
              ${motekey.agent.sources} ${motekey.posix.sources})
  add_library(motekey::posix ALIAS motekey_posix)
  target_include_directories(motekey_posix BEFORE PRIVATE
                             ports $<TARGET_PROPERTY:motekey_node,INCLUDE_DIRECTORIES>)
  target_compile_definitions(motekey_posix PRIVATE
                             $<TARGET_PROPERTY:motekey_node,COMPILE_DEFINITIONS>)
  target_link_libraries(motekey_posix PUBLIC motekey_node PRIVATE Threads::Threads)
  set_target_properties(motekey_posix PROPERTIES UNITY_BUILD OFF)
endif()
