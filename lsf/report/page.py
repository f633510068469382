def write_report(runs, out, locked=False):
    return None
