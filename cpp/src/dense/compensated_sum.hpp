#pragma once

namespace rankfold {

// A sum that also adds up what each addition rounded away (Knuth's two-sum), so that its error does
// not grow with the number of terms.
class CompensatedSum {
 public:
  void add(double term) {
    const double sum = high_ + term, taken = sum - high_;
    low_ += (high_ - (sum - taken)) + (term - taken);
    high_ = sum;
  }
  void add(const CompensatedSum& other) {
    add(other.high_);
    low_ += other.low_;
  }

  double value() const { return high_ + low_; }
  // Accurate even where the two sums nearly cancel.
  double minus(const CompensatedSum& other) const {
    return (high_ - other.high_) + (low_ - other.low_);
  }

 private:
  double high_ = 0, low_ = 0;
};

}  // namespace rankfold
