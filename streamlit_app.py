from derive.app.page import show

if __name__ == "__main__":
    show()
