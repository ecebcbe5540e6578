# One target for each folder and subfolder. docs/how-it-works.md says which may use which.
samegrind_folder(base HOT LINKS PkgConfig::xxhash ZLIB::ZLIB)
target_include_directories(sg_base SYSTEM PRIVATE "${DTL_INCLUDE_DIR}")
samegrind_folder(base/process COLD USES base LINKS Threads::Threads)

samegrind_folder(model WARM USES base)

samegrind_folder(profile HOT USES model LINKS TBB::tbb)
samegrind_folder(symbols HOT USES model
  LINKS PkgConfig::dwarf PkgConfig::isal PkgConfig::zstd TBB::tbb iberty)
samegrind_folder(suite/harness COLD USES model)
samegrind_folder(suite COLD USES suite/harness model LINKS PkgConfig::yaml)

samegrind_folder(engine/valgrind WARM USES model base/process LINKS ${CMAKE_DL_LIBS})
samegrind_folder(engine WARM USES profile suite symbols engine/valgrind LINKS TBB::tbb Zydis::Zydis)
if(SAMEGRIND_SANITIZE)
  # oneTBB's flow graph casts each of its tasks down after it has destroyed it.
  target_compile_options(sg_engine PRIVATE -fno-sanitize=vptr)
endif()

samegrind_folder(runs/results WARM USES engine LINKS nlohmann_json::nlohmann_json TBB::tbb)
samegrind_folder(runs/cases COLD USES engine LINKS nlohmann_json::nlohmann_json)
samegrind_folder(runs/trees COLD USES runs/cases)
samegrind_folder(runs COLD USES runs/results runs/trees LINKS TBB::tbb)

samegrind_folder(judge/difference WARM USES engine LINKS TBB::tbb)
samegrind_folder(judge/checks WARM USES judge/difference runs)
samegrind_folder(judge/golden COLD USES runs)
samegrind_folder(judge COLD USES judge/checks judge/golden LINKS TBB::tbb)

samegrind_folder(tools/hunt COLD USES judge)
samegrind_folder(tools/compare COLD USES judge)
samegrind_folder(tools/history COLD USES model LINKS SQLite::SQLite3)
samegrind_folder(tools/init COLD USES tools/hunt LINKS nlohmann_json::nlohmann_json)

samegrind_folder(report WARM USES tools/compare tools/history tools/hunt LINKS nlohmann_json::nlohmann_json)
# The HTML report's style and script become strings.
file(READ report/page/style.css page_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/style.css)
foreach(name address search pictures findings)
  file(READ report/page/${name}.js script)
  string(APPEND page_script "${script}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${name}.js)
endforeach()
configure_file(report/page/assets.h.in "${PROJECT_BINARY_DIR}/generated/report/page_assets.h" @ONLY)
target_include_directories(sg_report PRIVATE "${PROJECT_BINARY_DIR}/generated")

samegrind_folder(cli/commands WARM USES report tools/init LINKS TBB::tbb)
samegrind_folder(cli COLD USES cli/commands LINKS CLI11::CLI11)
foreach(target sg_runs_results sg_runs sg_report)
  target_compile_definitions(${target} PRIVATE SAMEGRIND_VERSION="${PROJECT_VERSION}")
endforeach()
target_compile_definitions(sg_cli PUBLIC SAMEGRIND_VERSION="${PROJECT_VERSION}")

# Of a template's instances the linker keeps the first, so the optimised folders come first.
get_property(optimised GLOBAL PROPERTY samegrind_optimised)
add_executable(samegrind ${optimised} cli/main.cpp)
target_link_libraries(samegrind PRIVATE sg_cli)
set_target_properties(samegrind PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
samegrind_warnings(samegrind)

# Runs under the profiler, so it is a small program of its own. samegrind looks for it beside itself.
add_executable(samegrind-probe engine/probe/main.c)
target_compile_definitions(samegrind-probe PRIVATE _GNU_SOURCE)
target_link_libraries(samegrind-probe PRIVATE ${CMAKE_DL_LIBS})
target_link_options(samegrind-probe PRIVATE LINKER:-z,now)
# Valgrind 3.19 gives up on clang's DWARF 5, and the probe needs no debug information.
target_compile_options(samegrind-probe PRIVATE -g0)
set_target_properties(samegrind-probe PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
samegrind_warnings(samegrind-probe)
add_dependencies(samegrind samegrind-probe)

# Preloaded into profiled programs, and found in the same place. It stands in for functions of libc,
# so the compiler must not call those behind its back.
file(GLOB preload_sources CONFIGURE_DEPENDS engine/preload/pins/*.c)
add_library(samegrind-pins MODULE ${preload_sources})
target_include_directories(samegrind-pins PRIVATE .)
target_compile_definitions(samegrind-pins PRIVATE _GNU_SOURCE)
target_compile_options(samegrind-pins PRIVATE
  -O2 -g0 -fno-builtin -fvisibility=hidden -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_libraries(samegrind-pins PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(samegrind-pins PROPERTIES UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
samegrind_warnings(samegrind-pins)
add_dependencies(samegrind samegrind-pins)

# Starts the profiler under ptrace. It gets the program's environment, in which LD_LIBRARY_PATH may
# lead to another C++ library, so it brings its own.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB tracer_sources CONFIGURE_DEPENDS engine/tracer/*.cpp)
  list(FILTER tracer_sources EXCLUDE REGEX "/main[.]cpp$")
  # A library, for the unit tests.
  add_library(sg_tracer STATIC ${tracer_sources})
  target_include_directories(sg_tracer PUBLIC .)
  add_executable(samegrind-tracer engine/tracer/main.cpp)
  target_link_libraries(samegrind-tracer PRIVATE sg_tracer)
  foreach(target sg_tracer samegrind-tracer)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    samegrind_optimisation(${target} WARM)
    samegrind_warnings(${target})
  endforeach()
  target_link_options(samegrind-tracer PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
  set_target_properties(samegrind-tracer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
  add_dependencies(samegrind samegrind-tracer)
endif()

# A Valgrind tool, linked as Valgrind's own are. Without it, Callgrind does its work.
if(SAMEGRIND_COUNTER AND TARGET samegrind-tracer AND valgrind_FOUND)
  file(GLOB counter_sources CONFIGURE_DEPENDS engine/counter/*.c)
  add_executable(samegrind-counter ${counter_sources})
  pkg_get_variable(valgrind_address valgrind valt_load_address)
  target_include_directories(samegrind-counter PRIVATE .)
  target_include_directories(samegrind-counter SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
  target_compile_definitions(samegrind-counter PRIVATE
    VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1 VGPV_amd64_linux_vanilla=1)
  target_compile_options(samegrind-counter PRIVATE -O2 -fno-stack-protector -fno-builtin -fno-pie
    -fno-strict-aliasing -fcf-protection=none -U_FORTIFY_SOURCE -fno-sanitize=all)
  target_link_options(samegrind-counter PRIVATE -static -no-pie -nodefaultlibs -nostartfiles
    -fno-lto -fno-sanitize=all LINKER:-u,_start,-Ttext-segment=${valgrind_address}
    LINKER:--wrap=vgModuleLocal_addLineInfo,--wrap=vgPlain_nuke_all_threads_except
    LINKER:--wrap=vgPlain_sigtimedwait_zero,--wrap=sanityCheckIRSB)
  target_link_libraries(samegrind-counter PRIVATE ${valgrind_LDFLAGS})
  set_target_properties(samegrind-counter PROPERTIES OUTPUT_NAME counter-amd64-linux
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
  samegrind_warnings(samegrind-counter)
  # Valgrind's macros for options are written so.
  target_compile_options(samegrind-counter PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-gnu-statement-expression>)
  add_dependencies(samegrind samegrind-counter)
  # Valgrind asks for this name where a process is a 32-bit one.
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
  file(CREATE_LINK "${valgrind_PREFIX}/libexec/valgrind/callgrind-x86-linux"
    "${PROJECT_BINARY_DIR}/libexec/samegrind/counter-x86-linux" SYMBOLIC)
endif()

# Preloaded too, each made of one file or one folder. engine/valgrind/helpers.h says what for.
foreach(name fork cases choice blocks constants start)
  file(GLOB sources CONFIGURE_DEPENDS engine/preload/${name}.c engine/preload/${name}/*.c)
  add_library(samegrind-${name} MODULE ${sources})
  target_compile_definitions(samegrind-${name} PRIVATE _GNU_SOURCE)
  target_include_directories(samegrind-${name} PRIVATE .)
  target_compile_options(samegrind-${name} PRIVATE -O2 -g0 -fno-sanitize=all)
  # So that no code of theirs runs as a program starts and ends.
  target_link_options(samegrind-${name} PRIVATE -nostartfiles -fno-sanitize=all)
  set_target_properties(samegrind-${name} PROPERTIES UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/samegrind")
  samegrind_warnings(samegrind-${name})
  add_dependencies(samegrind samegrind-${name})
endforeach()
target_link_options(samegrind-start PRIVATE LINKER:-z,initfirst)
foreach(name pytest_driver sitecustomize)
  configure_file(engine/preload/choice/${name}.py "${PROJECT_BINARY_DIR}/libexec/samegrind" COPYONLY)
endforeach()

# The manual page, the completions and the suite's schema.
add_executable(samegrind-pages cli/pages/main.cpp)
target_link_libraries(samegrind-pages PRIVATE sg_cli fmt::fmt nlohmann_json::nlohmann_json)
samegrind_optimisation(samegrind-pages COLD)
samegrind_warnings(samegrind-pages)
foreach(name samegrind.1 samegrind.bash samegrind.zsh)
  set(page "${PROJECT_BINARY_DIR}/generated/${name}")
  add_custom_command(OUTPUT "${page}" DEPENDS samegrind-pages cli/pages/${name}
    COMMAND samegrind-pages "${CMAKE_CURRENT_SOURCE_DIR}/cli/pages/${name}" "${page}" VERBATIM)
  list(APPEND pages "${page}")
endforeach()
add_custom_target(pages DEPENDS ${pages})
add_dependencies(samegrind pages)
# Editors read the schema from the repository, so it is renewed there, and only when asked for.
add_custom_target(schema
  COMMAND samegrind-pages --schema "${PROJECT_SOURCE_DIR}/schemas/suite.schema.json" VERBATIM)
