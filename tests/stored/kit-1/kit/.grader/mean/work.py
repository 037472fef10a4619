def add(items):
    raise NotImplementedError


mean = ...
