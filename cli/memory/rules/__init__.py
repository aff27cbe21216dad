"""`journal rules`: what every session is told, and how far each rule reaches."""
