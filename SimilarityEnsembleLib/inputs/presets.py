"""How other programs number the tissues."""

UNLABELLED = "unlabelled"
"""The name, in a label map, of a value that is known and never trained on."""

_ASEG = {
    # Ventricles, the CSF around the brain (24, 257), choroid plexus, fifth ventricle.
    "CSF": (4, 43, 5, 44, 14, 15, 24, 31, 63, 72, 257),
    "GM": (
        *(3, 42, 8, 47),  # cerebral and cerebellar cortex
        *(9, 48, 10, 49, 11, 50, 12, 51, 13, 52, 26, 58),  # thalamus and basal ganglia
        *(136, 137, 163, 164),  # caudate with putamen, and subcortical grey as a whole
        *(28, 60),  # ventral diencephalon, which FreeSurfer counts as subcortical grey
        *(17, 53, 18, 54),  # hippocampus and amygdala
        *(80, 81, 82),  # hypointensities outside the white matter
        *range(1000, 1036),  # the cortical parcels of aparc+aseg
        *range(2000, 2036),
        *range(11100, 11176),  # and of aparc.a2009s+aseg
        *range(12100, 12176),
    ),
    "WM": (
        *(2, 41, 7, 46),  # cerebral and cerebellar white matter
        16,  # brainstem
        *(25, 57, 77, 78, 79),  # lesions and hypointensities
        *(85, 192, 250, 251, 252, 253, 254, 255),  # optic chiasm, fornix, corpus callosum
        *range(3000, 3036),  # the parcels of wmparc
        *range(4000, 4036),
        *(5001, 5002),
    ),
    # Vessels, undetermined voxels, and the skull and the head outside it.
    UNLABELLED: (30, 62, 29, 61, 165, 258, 259),
}

ASEG = {value: tissue for tissue, values in _ASEG.items() for value in values}
"""FreeSurfer's label value to "CSF", "GM", "WM" or UNLABELLED."""

FMRIPREP = {1: "GM", 2: "WM", 3: "CSF"}

PRESETS = {"aseg": ASEG, "fmriprep": FMRIPREP}
