"""The experiments of Dubey, Hefny, Williamson and Xing (2013), run on this implementation."""
