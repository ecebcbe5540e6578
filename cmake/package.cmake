# What `cmake --install` installs, and the .deb that `cpack` makes of it.

# samegrind finds its helpers by these paths, so the installation can be moved.
install(TARGETS samegrind DESTINATION bin)
install(TARGETS samegrind-probe samegrind-pins samegrind-fork samegrind-cases samegrind-choice
  samegrind-blocks samegrind-constants samegrind-start DESTINATION libexec/samegrind)
install(FILES src/engine/preload/choice/pytest_driver.py src/engine/preload/choice/sitecustomize.py
  DESTINATION libexec/samegrind)
if(TARGET samegrind-tracer)
  install(TARGETS samegrind-tracer DESTINATION libexec/samegrind)
endif()
if(TARGET samegrind-counter)
  install(TARGETS samegrind-counter DESTINATION libexec/samegrind)
  install(FILES "${PROJECT_BINARY_DIR}/libexec/samegrind/counter-x86-linux" DESTINATION libexec/samegrind)
endif()
install(PROGRAMS scripts/slurm DESTINATION bin RENAME samegrind-slurm)
install(FILES cmake/samegrind-config.cmake DESTINATION share/cmake/samegrind)
install(FILES schemas/suite.schema.json DESTINATION share/samegrind)
install(DIRECTORY schemas DESTINATION share/doc/samegrind)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/samegrind)
install(DIRECTORY docs DESTINATION share/doc/samegrind)

set(generated "${PROJECT_BINARY_DIR}/generated")
install(FILES "${generated}/samegrind.1" DESTINATION share/man/man1)
install(FILES "${generated}/samegrind.1" DESTINATION share/man/man1 RENAME samegrind-slurm.1)
install(FILES "${generated}/samegrind.bash"
  DESTINATION share/bash-completion/completions RENAME samegrind)
install(FILES "${generated}/samegrind.zsh" DESTINATION share/zsh/site-functions RENAME _samegrind)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "samegrind maintainers" CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "check that a profile is the same every time, on every CPU")
set(CPACK_PACKAGE_DESCRIPTION
  "samegrind runs programs under Callgrind across a matrix of CPU-feature
settings, and holds the profiles against each other and against golden files.
If a program is flaky, it proves the cause and names the line.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps adds the libraries, in the versions of the system that builds the package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS valgrind)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, slurm-client")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
