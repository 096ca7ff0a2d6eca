"""The experiments of Essid, Laga and Samir (2018), and their method as a preset of the pipeline."""
