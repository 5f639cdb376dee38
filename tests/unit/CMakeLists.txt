file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE sluice_cli GTest::gtest_main)
target_precompile_headers(unit_tests REUSE_FROM sluice_prelude)
