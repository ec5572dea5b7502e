"""Tables, data and reports in other programs' formats. Users' text stays text in each of them."""
