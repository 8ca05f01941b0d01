#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "support/outcomes.hpp"

int main(int argc, char** argv) { return clconv::test::report_outcomes(doctest::Context(argc, argv).run()); }
