"""The Streamlit views and widgets that the pages are built from."""
