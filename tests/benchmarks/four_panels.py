"""The usual way to show a descent in Streamlit: draw four panels again for each new rate."""

import matplotlib.pyplot as plt
import numpy as np
import streamlit as st

rate = st.number_input("Rate", value=0.2)
rng = np.random.default_rng(0)
x = rng.normal(size=30)
y = 2 * x + 3 + rng.normal(size=30)
path = np.outer(1 - (1 - rate) ** np.arange(80), [2, 3])
a, b = np.meshgrid(np.linspace(-2, 6, 60), np.linspace(-1, 7, 60))

figure, ((data, contours), (parabola, costs)) = plt.subplots(2, 2, figsize=(10, 7))
data.plot(x, y, "o", x, path[3, 0] * x + path[3, 1])
data.vlines(x, y, path[3, 0] * x + path[3, 1], color="green")
contours.contourf(a, b, (a - 2) ** 2 + (b - 3) ** 2, 10)
contours.plot(*path.T, ".-")
parabola.plot(a[0], (a[0] - 2) ** 2)
costs.semilogy(((path - [2, 3]) ** 2).sum(axis=1) + 1)
st.pyplot(figure)
plt.close(figure)
