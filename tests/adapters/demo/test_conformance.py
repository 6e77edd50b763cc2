from meshkit.testing import AdapterConformance


class TestDemo(AdapterConformance):
    adapter = "demo"
    controls = ("steer", "interrupt", "models", "commands", "configure", "compact")
