import hw


def test_2():
    def test_side(env):
        assert env['side'] == 9
    test_side(vars(hw))
