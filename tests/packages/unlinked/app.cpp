// Does not link OpenCL. It prints whether there is a device, or what is missing, and goes on with what needs none.
#include <clconv/clconv.hpp>
#include <iostream>

int main() {
  try {
    clconv::find_device();
    std::cout << "found a device\n";
  } catch (const clconv::Error& error) {
    if (error.status() != clconv::Status::device_error) throw;
    std::cout << error.what() << '\n';
  }

  clconv::Event().wait();
  const clconv::Engine engine = clconv::Engine::for_target("gfx1100");
  const clconv::Problem problem("c=8 k=8 in=8x8 filter=3");
  const clconv::Plan plan(engine, problem);
  std::cout << "dumped " << engine.explain(problem).candidates.at(0).kernel << " to " << plan.dump("dump") << '\n';
}
