from lsf.fusion.context import Strategy


class Translation(Strategy):
    def generate(self, context):
        return ()
