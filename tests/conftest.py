"""What every test can count on."""

import os
import signal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# A shell's background job, or nohup, ignores these, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
