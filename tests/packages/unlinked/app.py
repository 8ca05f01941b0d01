"""As app.cpp, for the Python package."""

import clconv
import numpy as np

ones = np.ones((1, 1, 3, 3), np.float32)
try:
    assert clconv.conv(ones, ones).item() == 9
    print("found a device")
except RuntimeError as error:
    print(error)

plan = clconv.Plan("c=8 k=8 in=8x8 filter=3", target="gfx1100")
print("dumped", plan.kernel, "to", plan.dump("dump"))
