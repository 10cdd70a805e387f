"""The benchmark suites behind `eqscout bench`, and the judge that scores them."""
