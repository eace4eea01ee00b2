# What `cmake --install` and `cpack` lay out.
include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})
set(made ${PROJECT_BINARY_DIR}/package)
file(MAKE_DIRECTORY ${made})

install(TARGETS neap libneap)
file(CREATE_LINK neap ${made}/kubectl-neap SYMBOLIC)
install(FILES ${made}/kubectl-neap TYPE BIN)

install(DIRECTORY include/neap TYPE INCLUDE)
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(deploy/package/neap.pc.in ${made}/neap.pc @ONLY)
install(FILES ${made}/neap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# neap.testing runs under busted. The program has the rest built in: these copies are for editors and readers.
install(FILES policies/lib/neap/testing.lua DESTINATION ${share}/lua/5.4/neap)
install(DIRECTORY policies examples DESTINATION ${share}/neap USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ TYPE DOC)
install(
  DIRECTORY deploy/
  DESTINATION ${share}/neap/chart
  REGEX "/deploy/(Dockerfile|generate|image|package)$" EXCLUDE)

# Installs what the program prints when it is given the further arguments.
function(neap_install_output name destination)
  list(JOIN ARGN " " arguments)
  install(CODE "
    execute_process(COMMAND \"$<TARGET_FILE:neap>\" ${arguments} OUTPUT_FILE \"${made}/${name}\" RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR \"neap ${arguments}: \${status}\")
    endif()")
  install(FILES ${made}/${name} DESTINATION ${destination})
endfunction()

neap_install_output(neap.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
neap_install_output(neap ${share}/bash-completion/completions completion bash)
neap_install_output(_neap ${share}/zsh/vendor-completions completion zsh)
neap_install_output(neap.fish ${share}/fish/vendor_completions.d completion fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The neap maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_PACKAGE_DESCRIPTION "A C core watches, compares and patches. Lua policies say what should exist,
in what order, and which member of a stateful system may be disturbed next.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lua5.4, lua-busted, lua-dkjson, libcjson-dev, libcurl4-openssl-dev, \
liblua5.4-dev, liblz4-dev, libmicrohttpd-dev, libpcre2-dev, libssl-dev, libwslay-dev, libyaml-dev")
include(CPack)
