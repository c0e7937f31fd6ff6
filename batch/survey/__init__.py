"""The jobs that survey a generation, once its plain ranks are published."""
