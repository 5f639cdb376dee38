from random import Random


class Dice(Random):
    def chance(self, probability):
        return self.random() < probability

    def slip(self):
        """Whether to make a mistake here."""
        return self.chance(0.04)

    def some(self, items, most):
        items = list(items)
        return self.sample(items, self.randint(0, min(most, len(items))))

    def known(self, ids):
        """One of `ids`, or now and then an id that nothing has."""
        return self.choice(ids) if ids and not self.slip() else 9999
