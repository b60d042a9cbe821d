"""What one run may use, and the words for having used too much."""

MB = 1024 * 1024

MEMORY = 2048 * MB
FILE_SIZE = 50 * MB
FOLDER_SIZE = 200 * MB
FILES = 200
OPEN_FILES = 32
THREADS = 32
OUTPUT = 100 * MB
OUTPUT_HEAD = 6000
OUTPUT_TAIL = 2000
CHARTS = 3
CHART_SIZE = 3 * MB
PLOTTED = 2000
REPORT_SIZE = 2 * CHARTS * CHART_SIZE

OVER_MEMORY = f"Stopped at the memory limit of {MEMORY // MB} MB."
OVER_FILE_SIZE = f"Stopped at the file size limit of {FILE_SIZE // MB} MB."
OVER_FOLDER_SIZE = f"Stopped at the folder size limit of {FOLDER_SIZE // MB} MB."
OVER_FILES = f"Stopped at the limit of {FILES} new files."
OVER_OPEN_FILES = f"Stopped at the limit of {OPEN_FILES} open files."
OVER_THREADS = f"Stopped at the limit of {THREADS} threads."
OVER_OUTPUT = "Stopped at the output limit."
OVER_CPU = "Stopped at the CPU time limit."
