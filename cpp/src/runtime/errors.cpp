#include "rankfold/errors.hpp"

namespace rankfold {

NonFiniteInput::NonFiniteInput(Index bad_row, Index bad_column, Index bad_item)
    : std::invalid_argument("The input has NaN or infinity at " +
                            (bad_item < 0 ? "" : "item " + std::to_string(bad_item) + ", ") +
                            "row " + std::to_string(bad_row) + ", column " +
                            std::to_string(bad_column) + "."),
      row(bad_row),
      column(bad_column),
      item(bad_item) {}

}  // namespace rankfold
