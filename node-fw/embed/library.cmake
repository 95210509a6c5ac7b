# Turns generated/description.mk and the MOTEKEY_ options into a target's sources and flags.
# Both node-fw/CMakeLists.txt and the Zephyr module include this.

get_filename_component(motekey_root "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/nanopb.cmake")

set(motekey_description "${motekey_root}/generated/description.mk")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${motekey_description}")
file(STRINGS "${motekey_description}" motekey_lines REGEX "^motekey[.]")
foreach(line IN LISTS motekey_lines)
  string(REPLACE " " ";" words "${line}")
  list(POP_FRONT words name operator)
  list(APPEND ${name} ${words})
endforeach()

function(motekey_require option choices problem)
  if(NOT "${MOTEKEY_${option}}" IN_LIST ${choices})
    list(JOIN ${choices} ", " listed)
    message(FATAL_ERROR "MOTEKEY_${option}=${MOTEKEY_${option}} ${problem}. Choose from: ${listed}")
  endif()
endfunction()

# Gives the parts of the description that the options choose, or stops at a wrong option.
function(motekey_choose_parts out)
  set(parts "")
  foreach(option IN LISTS motekey.options)
    if("${MOTEKEY_${option}}" STREQUAL "")
      list(GET motekey.${option}.choices 0 MOTEKEY_${option})
    endif()
    motekey_require(${option} motekey.${option}.choices "is not one that a node can be built with")
    list(APPEND parts ${option}.${MOTEKEY_${option}})
  endforeach()
  foreach(part IN LISTS parts)
    string(REPLACE "." "=" setting MOTEKEY_${part})
    foreach(option IN LISTS motekey.options)
      if(DEFINED motekey.${part}.needs.${option})
        motekey_require(${option} motekey.${part}.needs.${option} "does not go with ${setting}")
      endif()
    endforeach()
  endforeach()
  set(suite SUITE.${MOTEKEY_SUITE})
  set(${out} ${parts} ${suite}.CPU.${MOTEKEY_CPU} ${suite}.ISE.${MOTEKEY_ISE} common PARENT_SCOPE)
endfunction()

# Adds the library to `target`. Sets motekey_sources to its files, and motekey_public to the
# definitions that its callers need too.
function(motekey_add_library target)
  motekey_choose_parts(parts)
  foreach(kind IN ITEMS folders includes defines flags public)
    set(${kind} "")
    foreach(part IN LISTS parts)
      list(APPEND ${kind} ${motekey.${part}.${kind}})
    endforeach()
  endforeach()
  if(NOT "${MOTEKEY_QUEUE_BYTES}" STREQUAL "")
    list(GET motekey.QUEUE_BYTES.range 0 least)
    list(GET motekey.QUEUE_BYTES.range 1 most)
    if(NOT MOTEKEY_QUEUE_BYTES MATCHES "^[1-9][0-9]*$" OR MOTEKEY_QUEUE_BYTES LESS least
       OR MOTEKEY_QUEUE_BYTES GREATER most)
      message(FATAL_ERROR
        "MOTEKEY_QUEUE_BYTES=${MOTEKEY_QUEUE_BYTES} is not a number from ${least} to ${most}")
    endif()
    list(APPEND public MOTEKEY_QUEUE_BYTES=${MOTEKEY_QUEUE_BYTES})
  endif()

  set(sources "")
  foreach(folder IN LISTS folders)
    foreach(name IN LISTS motekey.files.${folder})
      list(APPEND sources "${motekey_root}/${folder}/${name}")
    endforeach()
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  list(TRANSFORM includes PREPEND "${motekey_root}/")
  # The parent project's folders come after, as they too may hold a curve.h or a kernels.h.
  target_include_directories(${target} BEFORE PRIVATE ${includes})
  target_compile_definitions(${target} PRIVATE ${defines} ${public})
  # Whatever the application chooses, the library is compiled as when its timing was checked.
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${flags})

  set(motekey_sources ${sources} PARENT_SCOPE)
  set(motekey_public ${public} PARENT_SCOPE)
endfunction()
