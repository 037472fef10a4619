format: 1
after_check: q2
answers: [area]
tests:
- number: 1
  points: 2.0
  function: |
    def test_area(area):
        assert area(3) == 9
