// What a loader does to the layer's input: its padding mode and its prologue.
#pragma once

#include "codegen/kernel_builder.hpp"
#include "problem/conv.hpp"

namespace clconv::core {

/// The same problem with the padding of its mode as a part of x, whose strides stay as they are.
Conv with_padding_as_image(const Conv& conv);

/// Sets the parameters of common/pad_mode.cl.
void describe_pad_mode(PadMode mode, KernelBuilder& kernel);

/// And those of common/repeats.cl too.
void describe_repeats(const Conv& conv, KernelBuilder& kernel);

/// Sets the parameters of common/prologue.cl, and adds the arguments of AFFINE_PARAMETERS.
void add_prologue(const Conv& conv, KernelBuilder& kernel);

/// What it takes to change one element, or 0 without a prologue. A slow instruction counts as several.
double prologue_instructions(const Conv& conv);

}  // namespace clconv::core
