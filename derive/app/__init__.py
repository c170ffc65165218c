"""The Streamlit page. It computes nothing: whatever it shows, the library can give."""
