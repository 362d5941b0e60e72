#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// The orthogonal Q = I - S'V that makes a panel of a few long rows lower triangular:
// panel Q = [L 0]. Row j of V is the vector of the reflection that clears row j.
struct PanelReflection {
  // Leaves L in the lower triangle of the panel, which is scaled to about 1, and spoils the rest.
  // V and S have `width` rows. Those that the panel does not need are zero.
  PanelReflection(Span panel, Index width);

  Matrix v, s;
};

}  // namespace rankfold
