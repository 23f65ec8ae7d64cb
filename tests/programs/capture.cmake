add_executable(churn churn.c)
target_link_libraries(churn PRIVATE nvtx_headers)
add_library(slow_accept MODULE slow_accept.c)
set_target_properties(slow_accept PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
