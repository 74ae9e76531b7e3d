"""The metadata is here, not in pyproject.toml, because the setuptools of ROS 2 Foxy and Humble reads no other."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "concattrk_ros"
MANIFEST = ElementTree.parse(Path(__file__).with_name("package.xml"))
ROS_SCRIPTS = "$base/lib/" + NAME
SHARED_FILES = [
    "package.xml",
    "config/*.*",
    "config/training/*.yaml",
    "hooks/*",
    "launch/*.launch.py",
    "models/*.md",
    "models/*/*",
]
REQUIREMENTS = [
    "numpy>=1.17",
    # JetPack brings its own OpenCV, which pip cannot see and must not shadow.
    'opencv-python-headless>=4.2; "tegra" not in platform_release',
    "openvino>=2024.4",
    "tqdm>=4.30",
]
# colcon installs no requirement: package.xml lists its needs. Yet the scripts that Ubuntu 20.04's setuptools writes
# refuse to start unless pip has installed every one.
BY_COLCON = bool({"install", "develop"} & set(sys.argv))

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.8",
    packages=find_packages(include=[NAME, NAME + ".*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/" + NAME]),
        *(
            (str(Path("share", NAME, file.parent)), [str(file)])
            for pattern in SHARED_FILES
            for file in sorted(Path().glob(pattern))
        ),
    ],
    install_requires=[] if BY_COLCON else REQUIREMENTS,
    extras_require={
        "bags": ["rosbags>=0.9.23", "mcap>=1.6", "zstandard"],
        "realsense": ["pyrealsense2>=2.55"],
        "train": ["torch>=2.4", "safetensors>=0.4", "onnx>=1.14", "PyYAML", "matplotlib", "huggingface_hub"],
        "test": ["pytest"],  # colcon looks here to choose its test runner.
        "tune": ["optuna>=3.0"],
        "torch": ["torch>=2.1", "safetensors>=0.4", "onnx>=1.14"],
    },
    entry_points={
        "console_scripts": [
            "concattrk = concattrk_ros.cli.main:main",
            "tracker_node = concattrk_ros.cli.main:tracker_node",
            "camera_node = concattrk_ros.cli.main:camera_node",
            "aligner_node = concattrk_ros.cli.main:aligner_node",
            "follower_node = concattrk_ros.cli.main:follower_node",
            "replay_node = concattrk_ros.cli.main:replay_node",
        ]
    },
    # Where `ros2 run` looks. In a setup.cfg this would also misplace the scripts of every pip run from this folder.
    options={"develop": {"script_dir": ROS_SCRIPTS}, "install": {"install_scripts": ROS_SCRIPTS}},
    zip_safe=False,
)
