"""The yardstick for the page: a text box and 40 fixed equations, painted anew at each Enter."""

import streamlit as st

tag = len(st.text_input("Model"))
for k in range(40):
    st.latex(
        rf"\frac{{\partial J}}{{\partial a_{{{k}}}}} = \frac{{1}}{{N}} \sum_{{i=1}}^{{N}}"
        rf" \left(a x_i + b - y_i\right) x_i^{{{tag}}}"
    )
