"""The offline demo: a few invented pages and a scripted model, under the real pipeline."""
