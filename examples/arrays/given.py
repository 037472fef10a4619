import numpy as np

HEIGHTS_AND_WEIGHTS = np.array([[150.0, 50.0], [170.0, 80.0], [190.0, 95.0]])
