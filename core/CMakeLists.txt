find_package(PkgConfig REQUIRED)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson>=1.7)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1>=0.2)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto>=3.0)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.80)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4>=1.9)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.30)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
pkg_search_module(lua REQUIRED IMPORTED_TARGET lua5.4>=5.4 lua-5.4>=5.4 lua54>=5.4)
find_library(wslay wslay REQUIRED)
find_path(wslay_headers wslay/wslayver.h REQUIRED)
find_path(uthash uthash.h REQUIRED)

# For a library that has no pkg-config file.
function(neap_require_version header macro least)
  file(STRINGS ${header} line REGEX "define ${macro} ")
  string(REGEX MATCH "[0-9][0-9.]*" found "${line}")
  if(found VERSION_LESS least)
    message(FATAL_ERROR "${header} has version ${found}, and neap needs ${least} or later")
  endif()
endfunction()

neap_require_version(${wslay_headers}/wslay/wslayver.h WSLAY_VERSION 1.0)
neap_require_version(${uthash}/uthash.h UTHASH_VERSION 2.1)

# A layer is the C files of one folder. It may use the layers below it, and only its own libraries' headers.
function(neap_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ABOVE;USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(neap_${name} OBJECT ${sources})
  target_include_directories(neap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${uthash})
  target_link_libraries(neap_${name} PUBLIC PkgConfig::cjson ${arg_ABOVE} PRIVATE ${arg_USES})
endfunction()

neap_layer(base USES PkgConfig::yaml PkgConfig::crypto m)
neap_layer(kube ABOVE neap_base USES PkgConfig::curl PkgConfig::lz4 PkgConfig::pcre2 ${wslay})
neap_layer(script ABOVE neap_kube USES PkgConfig::lua rt m)
neap_layer(plan ABOVE neap_script)
neap_layer(pass ABOVE neap_plan)
neap_layer(observe ABOVE neap_plan USES PkgConfig::microhttpd)
neap_layer(reconcile ABOVE neap_pass neap_observe)
neap_layer(controller ABOVE neap_reconcile)
neap_layer(catalog ABOVE neap_controller)
neap_layer(sim ABOVE neap_controller USES m)

# The definition of the kind Operation is built in.
set(operation_crd ${PROJECT_SOURCE_DIR}/deploy/crds/operations.neap.dev.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operation_crd})
file(READ ${operation_crd} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT generated/operation_crd.inc CONTENT "${bytes}\n")
target_include_directories(neap_kube PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The shipped policies, neap's Lua modules and their type stubs are built in.
file(GLOB_RECURSE builtin_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/policies/*.lua)
add_custom_command(
  OUTPUT builtin_files.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/policies -DOUTPUT=builtin_files.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/script/sandbox/embed.cmake
  DEPENDS ${builtin_files} script/sandbox/embed.cmake
  VERBATIM)
target_sources(neap_script PRIVATE builtin_files.c)
target_include_directories(neap_script PRIVATE script/sandbox)

add_library(libneap STATIC)
target_link_libraries(libneap PUBLIC neap_base neap_kube neap_script neap_plan neap_pass neap_observe neap_reconcile neap_controller neap_catalog neap_sim)
set_target_properties(libneap PROPERTIES OUTPUT_NAME neap ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program's own layers, which are not part of the library.
neap_layer(preview ABOVE neap_pass)
neap_layer(cli ABOVE neap_preview neap_sim)

add_executable(neap)
target_link_libraries(neap PRIVATE neap_cli neap_preview libneap)
set_target_properties(neap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
